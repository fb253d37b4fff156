// Asks the server. A refusal is thrown, with its message and code.

const REFRESH_MS = 2000; // How often a page looks for news.

async function send(path, body, signal) {
  const isBytes = body instanceof ArrayBuffer;
  const request = body && {
    method: "POST",
    headers: { "Content-Type": isBytes ? "application/octet-stream" : "application/json" },
    body: isBytes ? body : JSON.stringify(body),
  };
  const response = await fetch(path, { cache: "no-store", signal, ...request }).catch(noAnswer);
  if (!response.ok) accepted(await response.json().catch(() => ({ error: { message: `the server failed (${response.status})` } })));
  return response;
}

function noAnswer() {
  throw new Error("the server does not answer");
}

function accepted(reply) {
  if (reply.error) throw Object.assign(new Error(reply.error.message), { code: reply.error.code });
  return reply;
}

const ask = async (path, body) => (await send(path, body)).json().catch(noAnswer);

// For a reply that comes one line of JSON at a time.
async function* askForLines(path, body, signal) {
  const reader = (await send(path, body, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await reader.read().catch(noAnswer);
    if (done) return;
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) yield accepted(JSON.parse(line));
  }
}

const address = (path, query) => `${path}?${new URLSearchParams(query)}`;
const playLink = (session) => address("/play", { session });
const watchLink = (file) => `/watch/${encodeURIComponent(file)}`;
