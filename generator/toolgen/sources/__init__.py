"""From the files of a specs folder to documents that know where their values are."""
