"""From an `imap://` or `imaps://` address to the accounts that it names, and logging in."""

import ipaddress
import os
import ssl
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from imapclient import IMAPClient
from imapclient.exceptions import LoginError

from ...config import SERVER_FORM, server_parts, without_password
from ...errors import UserError
from ..settings import StoreSettings
from .session import PATIENCE_SECONDS

PASSWORD_VARIABLE = "MILTERSPAM_IMAP_PASSWORD"


class ServerAccount(NamedTuple):
    """It holds no password, which is read only for the moment of logging in."""

    scheme: str
    host: str
    port: int
    user: str
    master: str
    password_file: str
    ca_file: str

    @property
    def place(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{self.user.partition('*')[0]}@{host}:{self.port}"

    def connect(self) -> Any:
        password, is_tls = self._password(), self.scheme == "imaps"
        context = self._context() if is_tls else None
        client = IMAPClient(
            self.host, self.port, ssl=is_tls, ssl_context=context, timeout=PATIENCE_SECONDS
        )
        client._imap.debug = 0  # else each line is copied for a log
        if not is_tls and not _is_safe_in_clear(client):
            if not client.has_capability("STARTTLS"):
                raise UserError(f"{self.place}: the server offers no TLS, so no password was sent")
            client.starttls(self._context())
        try:
            if self.master:
                client.plain_login(self.master, password, self.user)
            elif f"{self.user}{password}".isascii():
                client.login(self.user, password)
            else:
                client.plain_login(self.user, password)
        except (OSError, client.Error) as error:  # whose text might quote the password
            if isinstance(error, LoginError) and not isinstance(
                error.__context__, client.AbortError
            ):
                trouble = f"the login was refused; is the password right? {_response_code(error)}"
            else:
                trouble = "the connection was lost during the login"
            raise UserError(f"{self.place}: {trouble.rstrip()}") from None
        return client

    def last_words(self) -> str:
        return ""

    def _context(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self.ca_file or None)
        except OSError as error:
            raise UserError(f"imap_ca_file: {self.ca_file}: {error.strerror}") from None

    def _password(self) -> str:
        if self.password_file:
            password = "".join(_lines(self.password_file)[:1])
        else:
            password = os.environ.get(PASSWORD_VARIABLE, "")
        if not password or not password.isprintable():
            raise UserError(
                f"{self.place} needs a password: put it on the first line of "
                f"{self.password_file or f'`imap_password_file`, or in {PASSWORD_VARIABLE}'}"
            )
        return password


def accounts_at(address: str, settings: StoreSettings) -> tuple[list[ServerAccount], str]:
    """The accounts, and the folder if one is named."""
    if not (parts := server_parts(address)):
        raise UserError(f"{without_password(address)} {SERVER_FORM}")
    scheme, users = parts["scheme"].lower(), [unquote(parts["user"])]
    if users == ["*"]:
        if not settings.imap_master_user or not settings.imap_users_file:
            raise UserError(f"{address} needs `imap_master_user` and `imap_users_file`")
        users = [line.partition(":")[0].strip() for line in _lines(settings.imap_users_file)]
        users = [user for user in users if user and not user.startswith("#")]
    own_file = os.path.expanduser(dict(parse_qsl(parts["query"] or "")).get("password_file", ""))
    account = ServerAccount(
        scheme,
        parts["host"].strip("[]").lower(),
        int(parts["port"] or (993 if scheme == "imaps" else 143)),
        "",
        "" if own_file else settings.imap_master_user,
        own_file or settings.imap_password_file,
        settings.imap_ca_file,
    )
    return [account._replace(user=user) for user in users], unquote(parts["folder"] or "")


def _is_safe_in_clear(client: Any) -> bool:
    peer = ipaddress.ip_address(client.socket().getpeername()[0])
    return peer.is_loopback and not client.has_capability("LOGINDISABLED")


def _response_code(answer: Exception) -> str:
    """As RFC 5530 names them."""
    codes = "AUTHENTICATIONFAILED", "AUTHORIZATIONFAILED", "EXPIRED", "UNAVAILABLE", "LIMIT"
    return " ".join(f"[{code}]" for code in codes if f"[{code}]" in str(answer))


def _lines(path: str) -> list[str]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read().splitlines()
    except UnicodeError:
        raise UserError(f"{path}: save it as UTF-8 text") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
