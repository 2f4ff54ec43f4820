site_name: deap-cmgp
strict: true
exclude_docs: "*.py"
theme:
  name: material
  font: false
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_toc_entry: false
            show_source: false
nav:
  - index.md
  - tutorial.md
  - reading-a-team.md
  - how-it-works.md
  - streams.md
  - deap.md
  - linear-gp.md
  - operators.md
  - formulas.md
  - regression.md
  - xcs.md
  - saving.md
  - command-line.md
  - sensor-logs.md
  - labelling.md
  - files.md
  - experiments.md
  - benchmarks.md
  - thesis.md
  - claims.md
  - instructors.md
  - architecture.md
  - API reference:
      - api/estimators.md
      - api/storage.md
      - api/file-format.md
      - api/labelling.md
      - api/presets.md
      - api/lgp.md
      - api/cmgp.md
      - api/rules.md
      - api/stream.md
      - api/xcs.md
      - api/data.md
      - api/experiments.md
      - api/checks.md
      - api/parallel.md
      - api/river.md
