"""The peers that are Python libraries. Some run in an environment without tellwhy."""
