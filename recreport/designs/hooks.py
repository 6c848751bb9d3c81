"""The designs' part in training."""

from recreport.study import Study


def studies_to_train(study: Study) -> list[Study]:
    """Return the study under each design but its own."""
    # Only a study that trains should pay for importing the training code.
    from recreport.designs.variants import design_variants

    return [variant.study for variant in design_variants(study)[1:]]
