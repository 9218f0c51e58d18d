"""The pages' addresses, and the guards before all of them.

The secret is the first part of every path. A cookie would also go to every other port of this
host, and with no cookie, no other site can make a browser act for the administrator.
"""

import hmac
import os
import re
import secrets
import socket
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import waitress
from flask import Flask, Response, render_template
from markupsafe import Markup, escape
from werkzeug.exceptions import HTTPException

from ..address import Address
from ..config import SPAM_SCORE
from ..drawing import style_sheet
from ..errors import UserError, describe, printable
from ..wording import verdicts
from ..wording.clues import in_words
from . import messages, model, overview, trial
from .site import Site

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; "
    "base-uri 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_FORM_BYTES = 2**16  # beside the message


def listen(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server((address.host, address.port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise UserError(f"port {address.port}: {cause}; name another with --listen") from None


def serve(site: Site, listener: socket.socket, announce: Callable[[str], None]) -> None:
    """Until it is interrupted."""
    host, port = listener.getsockname()[:2]
    host = f"[{host}]" if ":" in host else host
    secret, app = secrets.token_urlsafe(18), _app(site)
    server = waitress.create_server(
        _guarded(app, secret, {host, "localhost", "127.0.0.1", "[::1]"}),
        sockets=[listener],
        ident="milterspam",
        max_request_body_size=4 * app.config["MAX_CONTENT_LENGTH"],
    )
    announce(f"http://{host}:{port}/{secret}/")
    server.run()


def _guarded(app: WSGIApplication, secret: str, hosts: set[str]) -> WSGIApplication:
    def guarded(request: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # Any port will do: `ssh -L` may have changed it.
        host = re.sub(r":\d+$", "", request.get("HTTP_HOST", "").lower())
        given, slash, path = request["PATH_INFO"][1:].partition("/")
        if host in hosts and hmac.compare_digest(given.encode(), secret.encode()):
            request.update(SCRIPT_NAME=f"/{secret}", PATH_INFO=slash + path)
            return app(request, start_response)
        text = (
            "Open the whole address that `milterspam console` printed. It is new at each start.\n"
        )
        return Response(text, 403, _HEADERS, "text/plain")(request, start_response)

    return guarded


def _app(site: Site) -> Flask:
    app = Flask(__name__)
    most = site.load_config().max_message_bytes + _FORM_BYTES
    app.config.update(MAX_CONTENT_LENGTH=most, MAX_FORM_MEMORY_SIZE=most)
    app.jinja_options = {"finalize": _as_text, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(site=site, verdicts=verdicts, SPAM_SCORE=SPAM_SCORE)
    app.jinja_env.filters.update(
        in_words=in_words,
        count="{:,}".format,
        signed=_signed,
        when=_when,
        coded=_coded,
        prose=_prose,
    )
    app.add_url_rule("/", "overview", partial(overview.page, site))
    app.add_url_rule("/health", "health", partial(overview.health, site))
    app.add_url_rule("/messages", "messages", partial(messages.search, site))
    app.add_url_rule(
        "/messages/<int(max=4611686018427387904):number>", "message", partial(messages.one, site)
    )
    app.add_url_rule("/try", "trial", partial(trial.page, site), methods=["GET", "POST"])
    app.add_url_rule("/model", "model", partial(model.page, site))
    app.add_url_rule("/style.css", "style", lambda: Response(style_sheet(), mimetype="text/css"))
    for kind in UserError, OSError, HTTPException:
        app.register_error_handler(kind, _trouble)

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return app


def _trouble(error: Exception) -> tuple[str, int]:
    code = (error.code or 500) if isinstance(error, HTTPException) else 500
    title, text = {
        404: ("Nothing is here", "If this was a message, it has expired or has been erased."),
        413: ("That message is too large", "It is over `max_message_bytes`."),
    }.get(code, ("This page cannot be shown", describe(error)))
    return render_template("trouble.html", title=title, text=text), code


def _as_text(value: Any) -> Any:
    """Beyond Jinja's escaping: no control character from mail may reorder or hide what is shown."""
    return "\n".join(map(printable, value.split("\n"))) if type(value) is str else value


def _coded(text: str) -> Markup:
    """A line written for a terminal, with its `commands` set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _prose(text: str) -> Markup:
    """Only a plain first word gets a capital, since an address or a key must stay as it is."""
    text = re.sub(r"^[a-z]+(?=[ ,])", lambda word: word[0].capitalize(), text)
    return _coded(text + "." * (not text.endswith((".", "?"))))


def _signed(number: float, form: str = ".1f") -> str:
    return format(number, form).replace("-", "−")


def _when(time: float) -> str:
    moment = datetime.fromtimestamp(time)
    is_today = moment.date() == datetime.now().date()
    return f"Today {moment:%H:%M}" if is_today else f"{moment.day} {moment:%b %H:%M}"
