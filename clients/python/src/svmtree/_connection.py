"""The channel to a server: its address, token, TLS and retries."""

import ipaddress
import os
import random
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import TypeAlias, TypeVar

import grpc

from ._protos import SERVICE, Message, message_class
from .errors import Error, UnavailableError, call_error, input_error

FilePath: TypeAlias = str | os.PathLike[str]
Result = TypeVar("Result")

# A server that has never answered is more likely absent than restarting.
_FIRST_RETRY_SECONDS = 2.0
_PAGE_SIZE = 1000


@dataclass(frozen=True)
class Settings:
    """Client's arguments. None stands for the command line's environment variable."""

    address: str | None
    token: str | None = field(repr=False)
    token_file: FilePath | None
    allow_cleartext_token: bool | None
    tls: bool | None
    tls_ca: FilePath | None
    tls_client_cert: FilePath | None
    tls_client_key: FilePath | None
    tls_server_name: str | None
    timeout: float | None
    retry_seconds: float


class Connection:
    def __init__(self, settings: Settings) -> None:
        self.settings, self._answered = settings, False
        self.address = _text(settings.address, "SERVER") or "127.0.0.1:50051"
        host, _, port = self.address.rpartition(":")
        if not host or not port.isdigit() or "/" in host:
            raise input_error(f"the address {self.address!r} is not HOST:PORT, such as 127.0.0.1:50051")
        self._token, self._token_file = settings.token, settings.token_file
        if self._token is None and self._token_file is None:
            self._token, self._token_file = _text(None, "TOKEN"), _text(None, "TOKEN_FILE")
        if self._token and self._token_file:
            raise input_error("give a token or a token file, not both", option="token")

        server_name = _text(settings.tls_server_name, "TLS_SERVER_NAME")
        credentials, loopback = _credentials(settings, server_name), _is_loopback(host)
        cleartext_allowed = loopback or _switch(settings.allow_cleartext_token, "ALLOW_CLEARTEXT_TOKEN")
        if self._metadata() and not credentials and not cleartext_allowed:
            raise input_error(
                f"refusing to send the token in clear text to {self.address}: "
                "use tls=True, or allow_cleartext_token=True if something else encrypts the link",
                option="tls",
            )
        options: list[tuple[str, int | str]] = [
            ("grpc.max_receive_message_length", -1),
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 1000),
            ("grpc.enable_http_proxy", int(not loopback)),
        ]
        if server_name:
            options.append(("grpc.ssl_target_name_override", server_name))
        # Naming the scheme stops a host such as "unix" from being taken for one.
        target = f"dns:///{self.address}"
        self._channel = (
            grpc.secure_channel(target, credentials, options) if credentials else grpc.insecure_channel(target, options)
        )

    def close(self) -> None:
        self._channel.close()

    def call(self, method: str, /, **fields: object) -> Message:
        """Makes a call that is safe to repeat."""
        request = new_request(method, **fields)
        return self.retrying(lambda: self.call_once(method, request))

    def call_once(self, method: str, request: Message) -> Message:
        try:
            return self._start(self._channel.unary_unary, method, request, self.settings.timeout)
        except grpc.RpcError as call:
            raise self._error(call) from None

    def pages(self, method: str, /, **fields: object) -> Iterator[Message]:
        page = self.call(method, page_size=_PAGE_SIZE, **fields)
        yield page
        while page.next_page_token:
            page = self.call(method, page_size=_PAGE_SIZE, page_token=page.next_page_token, **fields)
            yield page

    def send(self, method: str, requests: Iterable[Message]) -> Message:
        """Streams requests, and returns the one reply."""
        # gRPC reads the requests on a thread of its own, and would log an exception there and not raise it.
        failures: list[Exception] = []

        def guarded() -> Iterator[Message]:
            try:
                yield from requests
            except Exception as failure:
                failures.append(failure)
                # Cancelling, unlike ending, tells the server that a part is missing.
                calls.get().cancel()

        calls: SimpleQueue[grpc.Future] = SimpleQueue()
        call = self._start(lambda *args: self._channel.stream_unary(*args).future, method, guarded(), None)
        calls.put(call)
        try:
            return call.result()
        except grpc.FutureCancelledError:
            raise failures[0] from None
        except grpc.RpcError as failed:
            raise self._error(failed) from None
        finally:
            call.cancel()

    def receive(self, method: str, /, **fields: object) -> Iterator[Message]:
        """Streams the replies to one request."""
        replies = self._start(self._channel.unary_stream, method, new_request(method, **fields), None)
        try:
            yield from replies
        except grpc.RpcError as call:
            raise self._error(call) from None
        finally:
            replies.cancel()

    def retrying(self, attempt: Callable[[], Result]) -> Result:
        """Repeats an attempt while the server is restarting or overloaded."""
        patience = self.settings.retry_seconds
        if not self._answered:
            patience = min(patience, _FIRST_RETRY_SECONDS)
        deadline, pause = None, 0.1
        while True:
            try:
                result = attempt()
            except UnavailableError:
                deadline = deadline or time.monotonic() + patience
                if time.monotonic() >= deadline:
                    raise
                time.sleep(pause * random.uniform(0.5, 1))
                pause = min(2 * pause, 1.0)
            else:
                self._answered = True
                return result

    def _start(self, kind: Callable[..., Message], method: str, request: Message, timeout: float | None) -> Message:
        reply = message_class(SERVICE.methods_by_name[method].output_type.full_name)
        stub = kind(f"/{SERVICE.full_name}/{method}", lambda message: message.SerializeToString(), reply.FromString)
        return stub(request, timeout=timeout, metadata=self._metadata())

    def _error(self, call: grpc.RpcError) -> Error:
        error = call_error(call)
        if isinstance(error, UnavailableError):
            error.args = (f"the svmtree server at {self.address} is unavailable: {error}",)
        return error

    def _metadata(self) -> list[tuple[str, str]]:
        """Reads the token file each time, so that its token can be replaced."""
        token = (self._token or "").strip()
        if self._token_file:
            lines = (line.strip() for line in Path(self._token_file).read_text(encoding="utf-8-sig").splitlines())
            token = next((line for line in lines if line not in ("", "#") and not line.startswith("# ")), "")
            if not token:
                raise input_error(f"{self._token_file} holds no token", option="token_file")
        if not (token.isascii() and token.isprintable()):  # gRPC's own error would quote it
            raise input_error("the token must be printable ASCII", option="token")
        return [("authorization", f"Bearer {token}")] if token else []


def new_request(method: str, /, **fields: object) -> Message:
    return message_class(SERVICE.methods_by_name[method].input_type.full_name)(**fields)


def _text(given: FilePath | None, variable: str) -> str:
    return os.environ.get(f"SVMTREE_{variable}", "") if given is None else os.fspath(given)


def _switch(given: bool | None, variable: str) -> bool:
    word = _text(None if given is None else str(given), variable).lower()
    if word not in ("", "0", "f", "false", "1", "t", "true"):
        raise input_error(f"SVMTREE_{variable} must be true or false")
    return word in ("1", "t", "true")


def _credentials(settings: Settings, server_name: str) -> grpc.ChannelCredentials | None:
    ca = _text(settings.tls_ca, "TLS_CA")
    key, cert = _text(settings.tls_client_key, "TLS_CLIENT_KEY"), _text(settings.tls_client_cert, "TLS_CLIENT_CERT")
    if bool(key) != bool(cert):
        raise input_error("tls_client_cert and tls_client_key go together", option="tls_client_cert")
    if not (_switch(settings.tls, "TLS") or ca or cert or server_name):
        return None
    return grpc.ssl_channel_credentials(*(Path(path).read_bytes() if path else None for path in (ca, key, cert)))


def _is_loopback(host: str) -> bool:
    """Looks no name up, as the answer could change before the connection is made."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
