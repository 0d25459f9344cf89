"""What dctbg raises for bad input."""


class JpegError(ValueError):
    """The bytes cannot be read as a JPEG picture, or a picture cannot be written as one."""


class CorruptJpegError(JpegError):
    """The bytes break the rules of the format."""


class TruncatedJpegError(JpegError):
    """The data ends before the picture does."""


class UnsupportedJpegError(JpegError):
    """A valid kind of JPEG that dctbg does not read."""


class JpegTooLargeError(JpegError):
    """The picture is past a limit on pixels, bytes or scans."""


class SourceError(OSError):
    """A file, folder or camera gives no frames."""


def describe(error: BaseException) -> str:
    """One line for a user: `clip.avi: Permission denied` rather than `[Errno 13] ...`."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or type(error).__name__
