"""URLs of cameras and brokers, and the passwords that must not leave them."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:/+", re.IGNORECASE)
_HOST = re.compile(r"(?:[^/?#]*@)?(?:\[[^]]*\]|[^:/?#@]*)(?::\d+)?(?=[/?])")
_QUERY = re.compile(r"\?[\w.-]+=")
# People leave @, / and # in passwords unescaped, so the login runs to the last @ before any query.
_LOGIN = re.compile(r"([^:/?#]*)(?::(.*))?@", re.DOTALL)
_USER_AND_COLON = re.compile(r"[^:/?#[]*:")
_AT_HOST = re.compile(r"@(?:\[|[\w.-]+(?:[:/?#]|\Z))")
# What else may be a password, once the login is off. Each first group is kept.
_SECRET_PARAMETER, *_OTHER_SECRETS = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        # A parameter, up to the next one.
        r"((?:pass\w*|pw[ds]?|pas|token|key|secret|(?:auth|sig|cred)\w*|[?&](?:p|pin))=).*?(?=&[\w.-]+=|\Z)",
        # A login further on, as in a relay's ?src=rtsp://USER:PASSWORD@HOST.
        r"(\w(?::|%3A))(?!/|%2F|\d+[/?]|[\da-f:]*\]).*(?=@|%40)",
        # A port that is no number: the @ was left out.
        r"^(\w+:/+[^/?:\[]*:)(?!\d*(?:[/?#]|\Z))[^/]*",
    )
]


@dataclass(frozen=True, slots=True)
class Address:
    """A URL taken apart. Its `str` and `repr` are safe to show."""

    scheme: str
    user: str
    password: str | None = field(repr=False)
    rest: str = field(repr=False)
    """Host, port, path and query. Some cameras take a password in the last two."""

    @classmethod
    def parse(cls, url: str, password: str | None = None, variable: str = "DCTBG_PASSWORD") -> Self:
        """A user without a password in the URL gets `password`, or else one from the environment."""
        if start := _before_doubt(url.strip()):
            raise ValueError(
                f"{start}***: it is unclear whether its last @ ends a password;"
                " write a password's ? as %3F, and any other @ as %40"
            )
        scheme, user, written, rest = _split(url.strip())
        if written is not None:
            password = unquote(written)
        elif password is None and user:
            password = _from_environment(variable)
        return cls(scheme.rstrip(":/").lower(), unquote(user), password, rest)

    def url(self, *, login: bool = False) -> str:
        if login and self.password is not None:
            return f"{self.scheme}://{quote(self.user, '')}:{quote(self.password, '')}@{self.rest}"
        return f"{self.scheme}://{self.rest}"

    def __str__(self) -> str:
        return _masked(self.url())


def is_url(name: str) -> bool:
    return bool(re.match(r"\s*[a-z][a-z0-9+.-]+://", name, re.IGNORECASE))


def without_password(name: str) -> str:
    """A source as typed, made safe to show. That includes a URL with its scheme mistyped or left off."""
    if not is_url(name) and os.path.lexists(name):
        return name
    if start := _before_doubt(name.strip()):
        return f"{start}***"
    scheme, _, password, rest = _split(name.strip())
    return _masked(scheme + rest if scheme or password else name)


def read_password(path: Path) -> str:
    """The file's first line. It may be empty, as many cameras' passwords are."""
    try:
        return path.expanduser().read_text("utf-8-sig").partition("\n")[0]
    except UnicodeError:
        raise ValueError(f"{path}: save the password as UTF-8") from None


def _masked(url: str) -> str:
    for secret in (_SECRET_PARAMETER, *_OTHER_SECRETS):
        url = secret.sub(r"\1***", url)
    return url


def _from_environment(variable: str) -> str | None:
    path = os.environ.get(f"{variable}_FILE")
    return read_password(Path(path)) if path else os.environ.get(variable)


def _before_doubt(url: str) -> str | None:
    """What is safe to show of a URL such as http://a:12/x?b=c@d, in which 12/x?b=c may be a password."""
    scheme, _, _, rest = _split(url)
    user = _USER_AND_COLON.match(url, len(scheme))
    # An @ in a pwd= parameter, or in the URL that a relay is given, is no cause for doubt.
    own = _SECRET_PARAMETER.sub(r"\1", rest).partition("://")[0]
    return url[: user.end()] if user and _AT_HOST.search(own) else None


def _split(url: str) -> tuple[str, str, str | None, str]:
    """Scheme with its slashes, user, password and the rest."""
    start = scheme.end() if (scheme := _SCHEME.match(url)) else 0
    host = _HOST.match(url, start)
    query = host and _QUERY.search(url, host.end())
    login = _LOGIN.match(url, start, query.start() if query else len(url))
    if login is None:
        return url[:start], "", None, url[start:]
    return url[:start], login[1], login[2], url[login.end() :]
