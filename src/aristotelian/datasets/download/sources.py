"""Every file that we download: its address and checksum, and its source's licence and citation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    citation: str
    licence: str


@dataclass(frozen=True)
class RemoteFile:
    """A file to download. `name` is `<source>/<file>`: its place in a mirror and under `data/raw`."""

    name: str
    url: str
    algorithm: str
    checksum: str | None
    """None where the publisher gives none. The file must then parse in its format, and its reader checks the rest."""


SOURCES = {
    "digits": Source("Alpaydin and Kaynak, 1998; shipped with scikit-learn", "CC BY 4.0"),
    "medmnist": Source(
        "Yang et al., 2023, and the authors of each source dataset", "CC BY 4.0; DermaMNIST is CC BY-NC 4.0"
    ),
    "cifar100": Source("Krizhevsky, 2009", "none stated"),
    "eurosat": Source("Helber et al., 2019", "MIT"),
    "ham10000": Source("Tschandl et al., 2018", "CC BY-NC 4.0"),
    "mini_imagenet": Source(
        "Vinyals et al., 2016; Russakovsky et al., 2015", "ImageNet's terms: non-commercial research"
    ),
    "tiered_imagenet": Source(
        "Ren et al., 2018; Russakovsky et al., 2015", "ImageNet's terms: non-commercial research"
    ),
}

_CIFAR = "https://huggingface.co/datasets/uoft-cs/cifar100/resolve/aadb3af77e9048adbea6b47c21a81e47dd092ae5"
_EUROSAT = "https://huggingface.co/datasets/torchgeo/eurosat/resolve/c877bcd43f099cd0196738f714544e355477f3fd"
_RAVI = "https://raw.githubusercontent.com/twitter-research/meta-learning-lstm/0cffa2481619ce643d0951bd637bf05b23ef827a"
_LEARN2LEARN = "https://zenodo.org/records/7978538/files"

# source: (base address, algorithm, {file: checksum})
_PINNED: dict[str, tuple[str, str, dict[str, str | None]]] = {
    "cifar100": (
        f"{_CIFAR}/cifar100",
        "sha256",
        {
            "train-00000-of-00001.parquet": "694865d6b990e234804f01268586c41e88bcbbb75e20858432c05ad4081aca23",
            "test-00000-of-00001.parquet": "98776c529bb146a9c791229df74a5cf076be9b43d82dbbd334b6a7788d73dc68",
        },
    ),
    "eurosat": (_EUROSAT, "md5", {"EuroSAT.zip": "c8fa014336c82ac7804f0398fcb19387"}),
    "mini_imagenet": (
        _LEARN2LEARN,
        "md5",
        {
            "mini-imagenet-cache-train.pkl": "ee4e80dc7b716f3ceec891d199b5277a",
            "mini-imagenet-cache-validation.pkl": "c1145a80890b88d54a67d6e0022d53a5",
            "mini-imagenet-cache-test.pkl": "389b6c59d348b2e1ae9610f00a5e6724",
        },
    ),
    "mini_imagenet_lists": (
        f"{_RAVI}/data/miniImagenet",
        "sha256",
        {
            "train.csv": "498519cd8e49ce97ed26a4a3638966698ae41ab35e9c68538319fc9b46ba7d2f",
            "val.csv": "5658a59921ca027ee76af92949869c5d6f41d77592ff3b18db325a9d10c893b9",
            "test.csv": "2b7cfa78342995761a572a8158e539bc4e0a80f9bbd7d00c1e17a460fbbb93fa",
        },
    ),
    "tiered_imagenet": (
        _LEARN2LEARN,
        "md5",
        {
            "tiered-imagenet-train_images_png.pkl": "e1a48fcfa1c8b3a0b402a19ba892adfb",
            "tiered-imagenet-val_images_png.pkl": "6162949244106b348e24264057f5b66e",
            "tiered-imagenet-test_images_png.pkl": "4d9b27d03460a3b2c525c249655ae501",
            "tiered-imagenet-train_labels.pkl": None,
            "tiered-imagenet-val_labels.pkl": None,
            "tiered-imagenet-test_labels.pkl": None,
        },
    ),
}


def files_of(source: str) -> tuple[str, ...]:
    return tuple(f"{source}/{file}" for file in _PINNED[source][2])


def medmnist_file(dataset: str, resolution: int) -> str:
    return f"medmnist/{dataset}.npz" if resolution == 28 else f"medmnist/{dataset}_{resolution}.npz"


def remote_file(name: str) -> RemoteFile:
    source, file = name.split("/")
    if source == "medmnist":
        from medmnist import INFO  # Loads torch, so it must wait until a job needs it.

        dataset, separator, resolution = file.removesuffix(".npz").partition("_")
        suffix = separator + resolution
        return RemoteFile(name, INFO[dataset][f"url{suffix}"], "md5", INFO[dataset][f"MD5{suffix}"])
    base, algorithm, checksums = _PINNED[source]
    return RemoteFile(name, f"{base}/{file}", algorithm, checksums[file])
