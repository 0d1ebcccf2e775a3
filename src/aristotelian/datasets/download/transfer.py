"""One HTTP transfer that retries and resumes."""

import logging
import math
import re
import sys
from contextlib import suppress
from http import HTTPStatus
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import requests
import tenacity
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from aristotelian.progress import progress

ATTEMPTS = 6
FIRST_PAUSE = 1.0
# In seconds. Zenodo limits requests by the minute, and the Hugging Face Hub by five minutes.
LONGEST_PAUSE = 300
TIMEOUT = 60
CHUNK = 1 << 16
# Zenodo has refused the default agent of `requests`, and asks each client to name itself.
USER_AGENT = f"aristotelian-manifolds/{version('aristotelian-manifolds')}"

_PAGE_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|title|meta|script|h1)", re.IGNORECASE)

log = logging.getLogger(__name__)


class WebPage(Exception):
    """The host reported success but sent a page, as a login portal or a check for robots does."""


def transfer(url: str, partial: Path) -> None:
    """Complete `partial` from `url`, or raise `requests.RequestException` or `WebPage`.

    It gives up after `ATTEMPTS` failures in a row that brought no new bytes, so a large file still arrives
    from a host that drops every connection.
    """
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_is_worth_retrying),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=_pause,
        before_sleep=lambda state: _announce_pause(url, state),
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
    """Say what went wrong, as the end of a sentence that starts with the address."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        answer = f"answered {error.response.status_code} {error.response.reason}"
        if _is_busy(error.response) and (asked := _requested_pause(error.response) or 0) > LONGEST_PAUSE:
            answer += f" and asked for a wait of {math.ceil(asked):,} s or more, but we wait {LONGEST_PAUSE} s at most"
        return answer
    if isinstance(error, requests.exceptions.ChunkedEncodingError) or "Connection aborted" in str(error):
        return "kept dropping the connection"
    if isinstance(error, requests.exceptions.SSLError):
        return "failed the TLS check"
    return "could not be reached"


def _request_rest(url: str, partial: Path) -> None:
    have = _size(partial)
    # Byte ranges count the encoded body, so it must be the file itself.
    headers = {"Accept-Encoding": "identity", "User-Agent": USER_AGENT}
    if have:
        headers["Range"] = f"bytes={have}-"
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        if have and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # Nothing lies beyond what we have; the checksum will judge it.
        response.raise_for_status()
        chunks = response.iter_content(CHUNK)
        first = next(chunks, b"")
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            if _PAGE_START.match(first):  # Checked before the file is opened, so that a page erases no progress.
                raise WebPage(url)
            have = 0
        length = response.headers.get("Content-Length")
        title = url.partition("?")[0].rpartition("/")[2]
        total = have + int(length) if length else None
        with (
            partial.open("ab" if have else "wb") as file,
            progress(None, title, total=total, initial=have, unit="B", unit_scale=True) as bar,
        ):
            for chunk in chain([first], chunks):
                bar.update(file.write(chunk))


def _is_worth_retrying(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return _is_busy(error.response) and (_requested_pause(error.response) or 0) <= LONGEST_PAUSE
    return isinstance(error, requests.RequestException)


def _is_busy(response: requests.Response) -> bool:
    status = response.status_code
    return status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def _requested_pause(response: requests.Response) -> float | None:
    """Give the seconds that the host asks us to wait. The Hub gives them as `RateLimit: "resolvers";r=0;t=55`."""
    with suppress(KeyError, InvalidHeader):
        return Retry().parse_retry_after(response.headers["Retry-After"])
    reset = re.search(r";\s*t=(\d+)", response.headers.get("RateLimit", ""))
    return int(reset[1]) if reset and response.status_code == HTTPStatus.TOO_MANY_REQUESTS else None


def _pause(state: tenacity.RetryCallState) -> float:
    """Double the pause after each failure, but wait at least as long as the host asks."""
    doubled = FIRST_PAUSE * 2 ** (state.attempt_number - 1)
    response = _error(state).response
    if response is None:
        return doubled
    asked = _requested_pause(response)
    if asked is None and response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        asked = 60 * FIRST_PAUSE  # A rate limit that names no time most likely counts by the minute.
    return max(doubled, asked or 0)


def _announce_pause(url: str, state: tenacity.RetryCallState) -> None:
    """Log the pause and print it too, since a job's log goes to a file and the run would seem to hang."""
    message = f"{url} {explain(_error(state))}. Trying again in {state.upcoming_sleep:.0f} s."
    log.info("%s", message)
    print(message, file=sys.stderr)


def _error(state: tenacity.RetryCallState) -> requests.RequestException:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, requests.RequestException)
    return error


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
