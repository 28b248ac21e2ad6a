"""The measures and experiments of Nekrestyanov and Pavlova (2002)."""
