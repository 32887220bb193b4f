preset: litellm
args: [--config, litellm.yaml]
