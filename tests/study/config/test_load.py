import pytest
import yaml
from support import standins
from support.studies import tiny

from aristotelian import AristotelianError
from aristotelian.study.config import scope
from aristotelian.study.config.load import load_study, study_from_snakemake

FAULTS = [
    ({"imagesize": 32}, "Unknown key 'imagesize'. Did you mean 'image_size'"),
    ({"episodic.shot": 1}, "Unknown episodic key 'shot'. Did you mean 'shots'"),
    ({"layer": "block1"}, "Did you mean 'all_way.layer' or 'episodic.layer'"),
    ({"episodic.metric": "cosine"}, "Did you mean 'episodic.metrics' or 'sweep.metric'"),
    ({"datasets": ["digits"]}, "List those to run in all_way.datasets"),
    ({"datasets.fc100.way": "folders"}, "can only be downloaded"),
    ({"datasets.mini_imagenet.folder": "images"}, "set both"),
    ({"datasets.mini_imagenet.way": "ilsvrc"}, "set both"),
    ({"sweep.ridge": 1}, "Unknown key 'sweep.ridge'. Did you mean 'ridge'"),
    ({"datasets.breastmnist.resolutoin": 28}, "Did you mean 'resolution'"),
    ({"all_way.datasets": ["BreastMNIST"]}, "Unknown dataset 'BreastMNIST'. Did you mean 'breastmnist'"),
    ({"tables.table3": ["miniimagenet"]}, "Did you mean 'mini_imagenet'"),
    ({"sweep.backbones": ["resnet-18"]}, "Unknown backbone 'resnet-18'. Did you mean 'resnet18'"),
    ({"sweep.backbones": ["toy-vat"]}, "Did you mean 'toy-vit'"),
    ({"episodic.layer": "block3"}, "Unknown toy-vit layer 'block3'.*block1, block2, norm"),
    ({"episodic.layer": 2}, "Unknown toy-vit layer '2'"),
    ({"image_size": 40}, "patch size, 16. Use 32 or 48"),
    ({"pooling": "cls", "sweep.backbones": ["resnet18"]}, "no CLS token"),
    ({"episodic.ways": 21}, "20 test classes, too few.*episodic.ways to 20"),
    ({"episodic.datasets": ["digits_fs"], "episodic.split": "validation"}, "3 validation classes"),
    ({"episodic.images_per_class": 7}, "needs 8 images a class.*raise episodic.images_per_class"),
    ({"episodic.queries": 596}, "needs 601 images a class.*gives 600"),
    ({"episodic.datasets": ["breastmnist"]}, "Move it to all_way.datasets"),
    ({"episodic.backbones": []}, "Name one in episodic.backbones"),
    ({"episodic.n_words": 5}, "only to a fixed layer"),
    ({"episodic.episodes": True}, "episodic.episodes cannot be True"),
    ({"episodic.metrics": ["manhattan"]}, "episodic.metrics cannot be 'manhattan'.*'euclidean'"),
    ({"episodic": ["fc100"]}, "episodic cannot be.*a section"),
    ({"ridge": "0,01"}, "ridge cannot be '0,01'"),
    ({"ridge": 0}, "ridge cannot be 0"),
    ({"name": "../up"}, "name cannot be '../up'"),
    ({"name": "=SUM(A1)"}, "name cannot be"),
    ({"tables.table4": ["fc100"]}, "not in episodic.datasets"),
    ({"datasets.breastmnist.resolution": 32}, "no file at 32 px.*224, 128, 64, 28"),
    ({"backbones.resnet18.weights": "random"}, "name of its own"),
    ({"backbones.toy-resnet.depth": 3}, "only a transformer"),
    ({"all_way": None, "episodic": None}, "no dataset"),
]


@pytest.mark.parametrize(("changes", "message"), FAULTS, ids=[str(changes) for changes, _ in FAULTS])
def test_a_fault_gets_one_line_with_its_cause_and_cure(changes, message):
    with pytest.raises(AristotelianError, match=message) as caught:
        load_study(tiny(changes))
    assert "\n" not in str(caught.value)


def test_a_study_needs_a_name():
    with pytest.raises(AristotelianError, match="no 'name'"):
        load_study({"all_way": {"datasets": "digits", "backbones": "resnet18"}})


def test_a_key_set_twice_is_refused(tmp_path):
    file = tmp_path / "study.yaml"
    file.write_text("name: twice\nepisodic:\n  ways: 5\n  shots: 1\n  ways: 3\n")
    with pytest.raises(AristotelianError, match="sets 'ways' twice, on lines 3 and 5"):
        study_from_snakemake(yaml.safe_load(file.read_text()), [file])


def test_spellings_of_one_setting_give_one_study():
    typed = {
        "ridge": "1e-06",
        "seed": "7",
        "episodic.shots": [5, 1, 5],
        "all_way.datasets": "digits",
        "tables": None,
    }
    clean = {"ridge": 0.000001, "seed": 7, "all_way.datasets": ["digits"]}
    assert load_study(tiny(typed)).model_dump() == load_study(tiny(clean)).model_dump()


def test_a_protocols_backbone_is_swept_on_its_own_datasets_and_the_sweeps_on_all():
    study = load_study(tiny({"episodic.backbones": ["vit-base"], "sweep.backbones": ["resnet18"]}))
    assert set(scope.pairs(study, "sweep")) == {
        ("breastmnist", "toy-vit"),
        ("mini_imagenet", "vit-base"),
        ("breastmnist", "resnet18"),
        ("mini_imagenet", "resnet18"),
    }


@pytest.mark.parametrize("file", sorted(standins.ROOT.glob("studies/*.yaml")), ids=lambda file: file.name)
def test_each_shipped_study_is_sound_and_named_after_its_file(file):
    assert study_from_snakemake(yaml.safe_load(file.read_text()), [file]).name == file.stem


def test_the_papers_study_has_every_dataset_and_backbone_at_the_default_sizes():
    study = load_study(yaml.safe_load((standins.ROOT / "config.yaml").read_text()))
    assert [len(scope.pairs(study, experiment)) for experiment in ("sweep", "all_way", "episodic")] == [16 * 11, 11, 5]
    for section in (study.sweep, study.all_way, study.episodic):
        names = {"datasets", "backbones", "tied_layers"}
        assert section.model_dump(exclude=names) == type(section)().model_dump(exclude=names)
