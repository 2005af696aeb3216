"""Who may talk to the server: a browser on this machine that was given the printed token."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"

_NO_TOKEN = "Open the address that cribbage-rl serve printed. It holds the token that lets you in."
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _is_same(given: str | None, token: str | None) -> bool:
    if given is None or token is None:
        return False
    return secrets.compare_digest(given.encode(errors="replace"), token.encode())


class Access:
    """The server's address and its secrets."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.token = secrets.token_hex(24)
        self._single_use: str | None = None

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.port}/?token={self.token}"

    def single_use_address(self) -> str:
        """For the browser's command line, which the machine's other users can read."""
        self._single_use = secrets.token_hex(24)
        return f"http://{HOST}:{self.port}/?token={self._single_use}"

    def admits(self, token: str | None) -> bool:
        if _is_same(token, self._single_use):
            self._single_use = None
            return True
        return _is_same(token, self.token)


class Guard:
    """Stands before every route. A token in the address is exchanged for a cookie."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access
        port = "" if access.port == 80 else f":{access.port}"
        self._hosts = (f"{HOST}{port}", f"localhost{port}")
        self._cookie = f"cribbage-rl-{access.port}"  # A browser shares cookies between ports.

    def _has_token(self, request: Request) -> bool:
        _, _, in_header = request.headers.get("authorization", "").partition(" ")
        if _is_same(in_header, self._access.token):
            return True
        # A page on another port of this machine counts as the same site, and gets the cookie sent.
        from_our_page = request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        return from_our_page and _is_same(request.cookies.get(self._cookie), self._access.token)

    def _foreign(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        if host not in self._hosts:
            return PlainTextResponse(f"This server answers only as {self._hosts[0]}.", 403)
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("This server answers only its own page.", 403)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        request = Request(scope)
        refusal = self._foreign(request)
        signs_in = refusal is None and self._access.admits(request.query_params.get("token"))
        if refusal is None and not signs_in and not self._has_token(request):
            refusal = PlainTextResponse(_NO_TOKEN, 403)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if signs_in:
                    cookie = f"{self._cookie}={self._access.token}; HttpOnly; SameSite=Strict"
                    headers.append("Set-Cookie", f"{cookie}; Path=/")
            await send(message)

        await (refusal or self._app)(scope, receive, send_with_headers)
