// Asks the server. A refusal is thrown, with its message and code.

const REFRESH_MS = 2000; // How often a page looks for news.

async function ask(path, body) {
  const isBytes = body instanceof ArrayBuffer;
  const request = body && {
    method: "POST",
    headers: { "Content-Type": isBytes ? "application/octet-stream" : "application/json" },
    body: isBytes ? body : JSON.stringify(body),
  };
  const response = await fetch(path, { cache: "no-store", ...request }).catch(() => {
    throw new Error("the server does not answer");
  });
  if (response.headers.get("Content-Type") === "application/gzip") return response.blob();
  const reply = await response.json().catch(() => ({ error: { message: `the server failed (${response.status})` } }));
  if (reply.error) throw Object.assign(new Error(reply.error.message), { code: reply.error.code });
  return reply;
}

const address = (path, query) => `${path}?${new URLSearchParams(query)}`;
const playLink = (session) => address("/play", { session });
const watchLink = (file) => `/watch/${encodeURIComponent(file)}`;
