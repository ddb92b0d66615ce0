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
  - Start: index.md
