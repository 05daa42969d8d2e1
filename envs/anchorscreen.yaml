# For `--sdm conda`: what the jobs need. The workflow lends them its own copy of anchorscreen.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - anndata==0.12.19
      - bokeh==3.9.2
      - h5py==3.16.0
      - jinja2==3.1.6
      - joblib==1.6.0
      - matplotlib==3.11.2
      - networkx==3.6.1
      - numba==0.68.1
      - numpy==2.4.6
      - pandas==2.3.3
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-calamine==0.12.0
      - pyyaml==6.0.5
      - rdata==1.1.0
      - requests==2.34.2
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - threadpoolctl==3.8.0
      - xopen==2.1.0
      - zarr==3.1.6
