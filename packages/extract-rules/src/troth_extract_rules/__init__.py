"""Claims and supersession from English text, without a model. The plugin's name is `rules`."""

__all__: list[str] = []
