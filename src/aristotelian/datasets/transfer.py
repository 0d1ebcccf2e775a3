"""One HTTP transfer that retries and resumes."""

import logging
from http import HTTPStatus
from pathlib import Path

import requests
import tenacity

from aristotelian.progress import progress

ATTEMPTS = 6
FIRST_PAUSE = 1.0
TIMEOUT = 60
CHUNK = 1 << 16

log = logging.getLogger(__name__)


def transfer(url: str, partial: Path) -> None:
    """Complete `partial` from `url`, or raise `requests.RequestException`.

    It gives up after `ATTEMPTS` failures in a row that brought no new bytes, so a large file still arrives
    from a host that drops every connection.
    """
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(FIRST_PAUSE),
        before_sleep=tenacity.before_sleep_log(log, logging.WARNING),
        reraise=True,
    )
    most = _size(partial)

    def advance() -> bool:
        nonlocal most
        try:
            _request_rest(url, partial)
        except requests.RequestException:
            if _size(partial) <= most:
                raise
            most = _size(partial)
            log.warning("The connection dropped after %d bytes; resuming", most)
            return False
        return True

    while not retrying(advance):
        pass


def explain(error: requests.RequestException) -> str:
    """What went wrong, as the end of a sentence that starts with the address."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError) or "Connection aborted" in str(error):
        return "kept dropping the connection"
    if isinstance(error, requests.exceptions.SSLError):
        return "failed the TLS check"
    return "could not be reached"


def _request_rest(url: str, partial: Path) -> None:
    have = _size(partial)
    # Byte ranges count the encoded body, so it must be the file itself.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        if have and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # Nothing lies beyond what we have; the checksum will judge it.
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            have = 0
        length = response.headers.get("Content-Length")
        title = url.partition("?")[0].rpartition("/")[2]
        total = have + int(length) if length else None
        with (
            partial.open("ab" if have else "wb") as file,
            progress(None, title, total=total, initial=have, unit="B", unit_scale=True) as bar,
        ):
            for chunk in response.iter_content(CHUNK):
                bar.update(file.write(chunk))


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return isinstance(error, requests.RequestException)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
