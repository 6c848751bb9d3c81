name: recreport
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - quarto>=1.9,<1.10
  # Installed before LensKit, which would otherwise pull several GB of CUDA.
  - pytorch-cpu
  # pip's build loads the system's C++ library, after which conda's torch cannot start.
  - pyarrow>=25
  # Word output needs rsvg-convert for the SVG figures.
  - librsvg
  # Without it, Chinese, Japanese and Korean text becomes boxes in the PDF.
  - font-ttf-noto-cjk
  - pip
  - pip:
      - -e .[lenskit,models,dask,dev]
