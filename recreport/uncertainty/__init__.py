"""Whether findings survive other repetitions, browsing models, labels and priors."""
