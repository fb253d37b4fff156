// Asks the server. A refusal is thrown, with its message and code.

async function ask(path, body) {
  const isFile = body instanceof File;
  const request = body && {
    method: "POST",
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body),
  };
  const response = await fetch(path, request).catch(() => {
    throw new Error("the server does not answer");
  });
  if (response.headers.get("Content-Type") === "application/gzip") return response.blob();
  const reply = await response.json().catch(() => ({ error: { message: `the server failed (${response.status})` } }));
  if (reply.error) throw Object.assign(new Error(reply.error.message), { code: reply.error.code });
  return reply;
}

const playLink = (session) => `/play?${new URLSearchParams({ session })}`;
