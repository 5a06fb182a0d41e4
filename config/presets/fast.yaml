# The fast preset is the defaults themselves. `ncrf train --help` lists them.
