"""Access control: admits a browser on this machine that has the page's address, and no other site in it."""

import secrets

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

LOOPBACK = "127.0.0.1"


class AccessControl:
    """The token is in the path. A cookie would also be sent to other users' servers on other ports."""

    def __init__(self, port: int) -> None:
        self.prefix = f"/{secrets.token_urlsafe(24)}/"
        self.address = f"http://{LOOPBACK}:{port}{self.prefix}"
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}

    @web.middleware
    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host, origin = request.headers.get(hdrs.HOST), request.headers.get(hdrs.ORIGIN)
        is_own_page = origin == f"http://{host}"
        must_be_own_page = origin is not None or hdrs.UPGRADE in request.headers
        start = request.raw_path[: len(self.prefix)].encode(errors="replace")
        has_token = secrets.compare_digest(start, self.prefix.encode())
        if not has_token or host not in self._hosts or (must_be_own_page and not is_own_page):
            raise web.HTTPForbidden(text="Open the whole address that tractd printed, with its last slash.")
        return await handler(request)

    async def add_headers(self, _request: web.Request, response: web.StreamResponse) -> None:
        sockets = " ".join(f"ws://{host}" for host in sorted(self._hosts))
        response.headers.update(
            {
                "Content-Security-Policy": f"default-src 'self'; connect-src 'self' {sockets}; base-uri 'none'; "
                "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
                "Referrer-Policy": "no-referrer",
                "Cache-Control": "no-store",
                "X-Content-Type-Options": "nosniff",
            }
        )
