import pytest
from support import studies

from aristotelian import AristotelianError
from aristotelian.study.config.load import load_study


@pytest.mark.parametrize(
    ("key", "most", "message"),
    [
        ("episodic.episodes", 100_000, "100000"),
        ("all_way.trials", 10_000, "10000"),
        ("parts", 1000, "1000"),
        ("backbones.toy-vit.depth", 256, "256"),
        ("backbones.toy-vit.width", 16_384, "16384"),
        ("stage3_components", 10**12, "1000000000000"),
    ],
)
def test_a_size_is_accepted_up_to_its_limit_and_refused_past_it(key, most, message):
    load_study(studies.tiny({key: most}))
    with pytest.raises(AristotelianError, match=f"{key} cannot be {most + 1}.* {message}"):
        load_study(studies.tiny({key: most + 1}))


def test_sizes_that_are_too_much_together_are_refused():
    sizes = {"datasets": "tiered_imagenet", "backbones": "toy-vit", "episodes": 100_000, "ways": 100, "shots": 50}
    with pytest.raises(AristotelianError, match="the limit is 100,000,000"):
        load_study(studies.tiny({"episodic": sizes}))
