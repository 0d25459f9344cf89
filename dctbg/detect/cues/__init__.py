"""The default model, which weighs every cue that the blocks offer. Start reading at `_model.pyx`."""
