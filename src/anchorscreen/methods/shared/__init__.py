"""What several methods use. The files beside this folder are one method each."""
