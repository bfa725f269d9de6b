"""CLIP's own guess, with no answer from an expert."""

from collections.abc import Sequence

from nbwlabel.data.samples import Samples, check_samples
from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import Label, check_classes
from nbwlabel.results.result import Result
from nbwlabel.similarity.encoders import Clip, class_probabilities, default_prompts
from nbwlabel.similarity.weights import Folder


def zero_shot(
    images: Samples,
    classes: Sequence[Label],
    *,
    prompts: Sequence[str] | None = None,
    weights: Folder | None = None,
    device: str | None = None,
) -> Result:
    """Give each image the class whose prompt CLIP finds most likely. Its probabilities are not calibrated.

    Parameters
    ----------
    prompts : list of str, optional
        One for each class, in order. By default ``"a photo of a CLASS"``.
    weights, device : optional
        A folder with CLIP's weights, and a torch device.
    """
    classes = check_classes(classes)
    prompts = class_prompts(classes, prompts)
    probabilities = class_probabilities(check_samples(images), prompts, Clip(weights, device, int8=False))
    return Result(images, classes, probabilities, method="zero-shot")


def class_prompts(classes: Sequence[Label], prompts: Sequence[str] | None) -> list[str]:
    if prompts is None:
        return default_prompts(classes)
    if not isinstance(prompts, list | tuple) or len(prompts) != len(classes):
        raise InputError(f"prompts must be a list of {len(classes)} sentences: one for each class, in order.")
    return list(prompts)
