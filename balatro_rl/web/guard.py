"""Who may ask: this machine's own pages and programs, or whoever has the token."""

import hashlib
import re
import secrets

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.types import ASGIApp

from balatro_cluster.sessions.protocol import MAX_MESSAGE_BYTES, Code, SessionError
from balatro_cluster.workers.sockets import is_loopback
from balatro_envs.replays.format import MAX_UNPACKED_BYTES
from balatro_rl.web.replies import error_reply

UPLOAD_PATH = "/page/open"
_HEADERS = {"X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}


def check_exposure(host: str, token: str | None) -> None:
    if token is None and not is_loopback(host):
        raise ValueError(f"{host!r} is not a loopback address, so it needs --token or BALATRO_RL_TOKEN")
    if token is not None and not re.fullmatch(r"[A-Za-z0-9._~+/=-]+", token):
        raise ValueError("the token must be letters, digits and . _ ~ + / = -, to fit in a URL and a header")


class Guard(BaseHTTPMiddleware):
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        super().__init__(app)
        self._token = token
        # Cookies ignore ports, so servers with different tokens need different names.
        self._cookie = "balatro-rl-" + hashlib.sha256((token or "").encode()).hexdigest()[:4]

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        try:
            check_origin(request, has_token=self._token is not None)
            # A query string turns + into a space.
            if self._is_token(request.query_params.get("token", "").replace(" ", "+")):
                return self._signed_in(request)
            self._check_token(request)
            check_size(request, MAX_UNPACKED_BYTES if request.url.path == UPLOAD_PATH else MAX_MESSAGE_BYTES)
        except SessionError as error:
            return error_reply(error)
        response = await call_next(request)
        response.headers.update(_HEADERS)
        return response

    def _check_token(self, request: Request) -> None:
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        if self._token and not (self._is_token(bearer) or self._is_token(request.cookies.get(self._cookie))):
            raise SessionError("unauthorized", "open /?token=TOKEN, or send `Authorization: Bearer TOKEN`")

    def _is_token(self, text: str | None) -> bool:
        return bool(self._token and text and secrets.compare_digest(text.encode(), self._token.encode()))

    def _signed_in(self, request: Request) -> Response:
        """Moves the token from the address bar to a cookie."""
        query = request.url.remove_query_params("token").query
        response = RedirectResponse("/" + request.url.path.lstrip("/\\") + (f"?{query}" if query else ""))
        response.set_cookie(self._cookie, self._token or "", httponly=True, samesite="lax")
        return response


def check_origin(request: Request, has_token: bool) -> None:
    host = request.headers.get("host", "")
    # Another site can point a name of its own at 127.0.0.1, and is then its own origin.
    if not has_token and not is_loopback(re.sub(r":\d+$", "", host)):
        raise SessionError("forbidden", "without a token, this server answers only to loopback names")
    origin = request.headers.get("origin")
    followed_link = request.method == "GET" and request.headers.get("sec-fetch-mode") == "navigate"
    foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_link
    if foreign or origin not in (None, f"http://{host}", f"https://{host}"):
        raise SessionError("forbidden", "requests from other origins are refused")


def check_size(request: Request, limit: int) -> None:
    if "transfer-encoding" in request.headers:
        raise SessionError(Code.BAD_REQUEST, "a request with a body needs a Content-Length")
    if int(request.headers.get("content-length", 0)) > limit:
        raise SessionError(Code.MESSAGE_TOO_LARGE, f"this request may have at most {limit:,} bytes")
