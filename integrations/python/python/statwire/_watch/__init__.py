"""What `statwire.torch.watch` is made of."""
