"""The exceptions that users see. Each message is one line that names the value and what is allowed."""


class HeadsmithError(Exception):
    """The root of every error that Headsmith raises on purpose."""


class InputError(HeadsmithError):
    """A control, file or request is wrong, or is past a stated limit."""


class PackError(HeadsmithError):
    """A pack is missing or damaged, or is not the one that a recipe or a stage was made with."""


class OutputError(HeadsmithError):
    """A result could not be written, or would overwrite other work."""


class UnavailableError(HeadsmithError):
    """A server could not be reached, or did not answer in time. Trying again is safe."""


class OverloadError(UnavailableError):
    """A server is full. Trying again later is safe."""


class AccessError(HeadsmithError):
    """A server refused the caller's credentials."""
