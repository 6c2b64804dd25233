"""Structured logs: one JSON object a line."""

import json
import logging
import os
from datetime import UTC, datetime

LOGGER_NAME = "headsmith.serving"


def log_event(event: str, level: int = logging.INFO, **fields: object) -> None:
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    line = {"time": time, "level": logging.getLevelName(level).lower(), "event": event, **fields}
    logging.getLogger(LOGGER_NAME).log(level, json.dumps(line))


def silence_grpc() -> None:
    """Keep gRPC's own log, which repeats each failed handshake, out of one-line errors and JSON logs."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
