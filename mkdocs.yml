site_name: clevr-change
strict: true
# The site also opens from disk, and loads nothing from the network.
use_directory_urls: false
theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
extra_css: [extra.css]
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/hooks.py]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions:
  - attr_list
  - mkdocs-click
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: google
            docstring_section_style: list
            extensions: [docs/examples_section.py]
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How to:
      - Make a dataset: how-to/make-a-dataset.md
      - Render on GPUs or a cluster: how-to/render-at-scale.md
      - Render in a container: how-to/containers.md
      - Make a harder dataset: how-to/harder-datasets.md
      - Make dense scenes: how-to/dense-scenes.md
      - Make subtle changes: how-to/subtle-changes.md
      - Use your own world: how-to/own-world.md
      - Use your own 3D models: how-to/own-models.md
      - Use real floors and light: how-to/floors-and-light.md
      - Make a dataset of everyday objects: how-to/realistic.md
      - Add depth, normals and flow: how-to/passes.md
      - Draw one scene: how-to/draw-a-scene.md
      - Split, or make a test set: how-to/split.md
      - Take a subset, or merge: how-to/subset-and-merge.md
      - Check and repair: how-to/check-and-repair.md
      - Load in Python: how-to/load-in-python.md
      - Export: how-to/export.md
      - Share a dataset: how-to/share.md
      - Use the caption engine: how-to/caption-engine.md
      - Use your own templates: how-to/own-templates.md
      - Use contexts: how-to/contexts.md
      - Train the paper's models: how-to/baselines.md
      - Fine-tune a chat model: how-to/fine-tune.md
      - Reward an answer: how-to/reward.md
      - Evaluate a model: how-to/evaluate.md
      - Find where a model breaks: how-to/sweeps.md
      - Ask multiple choice: how-to/multiple-choice.md
      - Test in a harness: how-to/harnesses.md
      - Ask and judge: how-to/ask-and-judge.md
  - Reference:
      - Glossary: reference/glossary.md
      - Commands: reference/commands.md
      - Python API: reference/python-api.md
      - Settings: reference/settings.md
      - Rules: reference/rules.md
      - Files: reference/files.md
      - Input files: reference/input-files.md
      - Export formats: reference/exports.md
      - Captions: reference/captions.md
      - Reading answers: reference/reading.md
      - Checks: reference/checks.md
      - Predictions and references: reference/predictions.md
      - Scores: reference/scores.md
      - The benchmark bench-1: reference/bench-1.md
      - Models and results: reference/models.md
      - Performance: reference/performance.md
      - Differences from the paper: reference/differences.md
      - Architecture: architecture.md
