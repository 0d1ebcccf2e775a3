"""Decode all the images of a dataset, note the unreadable ones, and find the scale that the deep ones share."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from aristotelian.images.decoding.bit_depth import Range, Scale, Unreadable, shared_ranges
from aristotelian.overlap import overlapped
from aristotelian.progress import progress

Key = TypeVar("Key", bound=Hashable)
Image = TypeVar("Image")


class DecodedImages(Generic[Key, Image]):
    """The outcome of `decode` for each key, under the scale `ranges`, in `threads` if there are any.

    images: what `decode` gave for each readable image
    unreadable: the reason for each of the others
    own_ranges: the range of each image of more than 8 bits
    shared: the scale that holds all of those
    off_scale: the images that `shared` would show otherwise than their own range does
    """

    def __init__(
        self,
        keys: Sequence[Key],
        decode: Callable[[Key, Scale], Image],
        title: str,
        ranges: tuple[Range, ...] = (),
        threads: int = 0,
    ) -> None:
        def attempt(key: Key) -> tuple[Key, Scale, Image | Unreadable]:
            scale = Scale(ranges)
            try:
                return key, scale, decode(key, scale)
            except Unreadable as reason:
                return key, scale, reason

        self._decode = decode
        self.images: dict[Key, Image] = {}
        self.unreadable: dict[Key, str] = {}
        self.own_ranges: dict[Key, Range] = {}
        for key, scale, outcome in progress(overlapped(attempt, keys, threads), title, total=len(keys), unit=" images"):
            if isinstance(outcome, Unreadable):
                self.unreadable[key] = str(outcome)
                continue
            self.images[key] = outcome
            if scale.own:
                self.own_ranges[key] = scale.own
        self.shared = shared_ranges(self.own_ranges.values())
        self.off_scale = [key for key, own in self.own_ranges.items() if Scale(self.shared).choose(own) != own]

    def rescale(self) -> None:
        """Decode again, under the shared scale, each image that it changes."""
        for key in progress(self.off_scale, "Rescaling", unit=" images"):
            self.images[key] = self._decode(key, Scale(self.shared))
