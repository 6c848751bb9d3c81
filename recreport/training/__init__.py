"""Make evidence: simulate, split, train and recommend. LensKit is loaded only in order to train."""

# Before Arrow: pip's build would load the system's C++ library, with which conda's torch cannot start.
import numpy  # noqa: F401
