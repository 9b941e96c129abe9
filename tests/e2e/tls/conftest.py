import pytest

from support.tls import running_tls_server


@pytest.fixture(scope="session")
def secure():
    with running_tls_server() as database:
        yield database


@pytest.fixture
def start_tls_proxy(secure, start_proxy, monkeypatch):
    """start_tls_proxy(*arguments) runs among the certificates, in front of the server with TLS."""
    monkeypatch.chdir(secure.certificates)

    def start(*arguments, host="localhost", port=secure.server.port):
        return start_proxy(upstream=f"{host}:{port}", arguments=arguments)

    return start
