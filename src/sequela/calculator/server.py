"""Serving the calculator on the loopback address."""

import socket
import sys
from pathlib import Path

from sequela.core.errors import InputError
from sequela.model.file import load

LOOPBACK = "127.0.0.1"


def serve(model: str | Path, *, port: int = 8000) -> None:
    """Serve until interrupted. Port 0 picks a free one."""
    try:
        import uvicorn

        from sequela.calculator.app import create_app
    except ImportError as error:
        raise InputError(
            "The calculator needs FastAPI and uvicorn. Install Sequela with its 'serve' extra."
        ) from error
    app = create_app(load(model))
    try:
        listener = socket.create_server((LOOPBACK, port), backlog=512)
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {port} cannot be used ({error}). Choose another with --port.") from error
    with listener:
        # Accepted connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        print(f"The calculator is at {address} (Ctrl-C stops it).", file=sys.stderr, flush=True)
        # An access log would record whatever a client put in an address.
        uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="warning")).run([listener])
