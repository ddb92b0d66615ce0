site_name: synth
site_description: Stimuli, models and listening studies for musical expectation, attention, speech and song
strict: true
use_directory_urls: false
exclude_docs: "*.py"
hooks: [docs/build.py]

theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from another host.
extra_css: [manual.css]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - toc: {permalink: true}

nav:
  - index.md
  - installing.md
  - Tutorials:
      - tutorials/first-stimulus.md
      - tutorials/liking-study.md
      - tutorials/eeg.md
      - tutorials/dichotic-study.md
      - tutorials/illusion-model.md
  - Make stimuli: [compose.md, generate.md, dichotic.md, sound.md, corpora.md]
  - Model expectation: [surprisal.md, regressors.md, tonal.md, idyom.md, drex.md, matlab.md]
  - Speech and song: [transcription.md, score.md, features.md, autotune.md, similarity.md, training.md]
  - Run a study: [studies.md, rating.md, ethics.md, languages.md, recruiting.md, analysis.md, plugins.md]
  - Reference: [reference/commands.md, python.md, reference/python.md, inputs.md, limits.md, cluster.md]
  - Evidence: [evidence.md, performance.md, papers.md, data.md]
  - Developing: [architecture.md]
