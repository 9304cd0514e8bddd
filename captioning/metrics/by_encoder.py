"""The metrics on the study's own vectors. torch is imported only if something must be encoded."""

from itertools import compress

import numpy as np

from captioning.core.clip_names import PROMPT, is_published, prompt_for, without_prompt
from captioning.core.similarity import clip_score, cosines, ref_clip_score, retrieval
from captioning.metrics.inputs import Measured, Metric, MetricInputs
from jobs.errors import UserError
from jobs.running import Run
from learning import vectors
from learning.models import NO_ENCODER, UNNAMED_ENCODER, Encoding, VectorSpace
from learning.scheduling import needs_encoding
from learning.tasks.hub import EncoderUnavailable


def named(metric: str, encoder: str) -> str:
    """Add the encoder to a metric's name, unless it is the CLIP that the metric was published with."""
    if is_published(encoder):
        return metric
    return f"{metric} ({'imported vectors' if encoder == UNNAMED_ENCODER else encoder})"


def add_similarity(run: Run, inputs: MetricInputs, found: Measured) -> None:
    study = inputs.study
    if needs_encoding(study):
        from learning.tasks.device import job_device
        from learning.tasks.encoding import encode_study

        try:
            run.log(encode_study(run, study, job_device(run)))
        except UserError as error:
            found.notes.append(_cause(error))
    known = vectors.load_vectors(study, inputs.items)
    have = known.known
    if not have.any() or not known.shared_space:
        why = "has no vectors" if not have.any() else "has no image and caption vectors in one space"
        found.notes.append(f"The study {why}, so CLIP-S, RefCLIP-S, R@1 and MRR are left out.")
        return
    if not have.all():
        found.notes.append(f"Items without vectors: {(~have).sum():,} of {len(have):,}.")
    space = Encoding.objects.select_related("space").get(study=study).space
    parts = known.parts["image"], known.parts["caption"]
    images, captions = (_unit(part.vectors)[part.rows[have]] for part in parts)
    clip_s, *with_references = _clip_scores(run, inputs, found, space, have, images, captions)
    cosine = inputs.metric(named("Cosine", space.encoder), have, cosines(images, captions))
    found.metrics += [clip_s, cosine, *with_references]

    run.progress(0.5, "R@1 and MRR")
    gallery, row = np.unique(known.parts["image"].vectors, axis=0, return_inverse=True)
    if len(gallery) == 1:
        found.notes.append("R@1 and MRR are left out: they need at least two images.")
        return
    ranked = retrieval(_unit(gallery), captions, row.ravel()[known.parts["image"].rows[have]])
    among = named(f"retrieval among the study's {len(gallery):,} images", space.encoder)
    for name, values in zip(("R@1", "MRR"), ranked, strict=True):
        found.metrics.append(inputs.metric(name, have, values, among, is_share=True))


def _clip_scores(
    run: Run,
    inputs: MetricInputs,
    found: Measured,
    space: VectorSpace,
    have: np.ndarray,
    images: np.ndarray,
    captions: np.ndarray,
) -> list[Metric]:
    """Compute CLIP-S, and RefCLIP-S if it can be. `captions` are the study's own vectors, which have no prompt."""
    if prompt := prompt_for(space.encoder):
        texts = [item.caption for item in compress(inputs.items, have)]
        try:
            row_of = _text_vectors(run, space, prompt, set(texts))
            captions = np.array([row_of[text] for text in texts])
        except UserError as error:
            prompt = ""
            found.notes.append(
                f"CLIP-S lacks its prompt, so it is not the published metric: the captions cannot be encoded again. "
                f"{_cause(error)}"
            )
    name, reference_name = (named(metric, space.encoder) for metric in ("CLIP-S", "RefCLIP-S"))
    if not prompt:
        name, reference_name = without_prompt(name), without_prompt(reference_name)
    values = clip_score(images, captions)
    variant = f"with “{PROMPT.strip()}” before each text" if prompt else "with no prompt"
    variant += f"; its floor at zero ties {(values == 0).sum():,} of {len(values):,} items"
    if not is_published(space.encoder):
        variant += "; on this encoder it is not comparable with published CLIP-S"
    metrics = [inputs.metric(name, have, values, variant)]

    if not (both := have & inputs.referenced).any():
        return metrics
    groups = list(compress(inputs.references, both))
    try:
        row_of = _text_vectors(run, space, prompt, {text for group in groups for text in group})
    except UserError as error:
        found.notes.append(f"RefCLIP-S is left out, as the references cannot be encoded. {_cause(error)}")
        return metrics
    references = [np.array([row_of[text] for text in group]) for group in groups]
    values = ref_clip_score(images[both[have]], captions[both[have]], references)
    return [*metrics, inputs.metric(reference_name, both, values)]


def _text_vectors(run: Run, space: VectorSpace, prompt: str, texts: set[str]) -> dict[str, np.ndarray]:
    """Read or encode each text's vector. With a prompt it has a key of its own, so the ranker's stay as they are."""
    key_of = {text: vectors.text_key(prompt + text) for text in sorted(texts)}
    if len(found := vectors.read(space, "caption", key_of)) < len(key_of):
        if space.encoder in (UNNAMED_ENCODER, NO_ENCODER):
            raise UserError("The vectors were imported without their encoder's name.")
        from learning.tasks.device import job_device
        from learning.tasks.encoding import encode_inputs

        encode_inputs(
            run, space, {"caption": {key: prompt + text for text, key in key_of.items()}}, job_device(run)
        )
        found = vectors.read(space, "caption", key_of)
    return {text: _unit(vector) for text, vector in found.items()}


def _unit(rows: np.ndarray) -> np.ndarray:
    """Scale each row to length 1. Imported vectors may have any."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-30)


def _cause(error: UserError) -> str:
    return error.cause if isinstance(error, EncoderUnavailable) else str(error)
