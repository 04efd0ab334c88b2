"""QQL's syntax tree. Both dialects, and every spelling of one meaning, give the same nodes.

Keywords are lower case here, and an empty name means that none was written. Python holds that
1 == 1.0 == True and some nodes hold dicts, so key a cache on `to_qql(node)`, not on the node.
"""

from desk.qql.ast_filters import *  # noqa: F403
from desk.qql.ast_searches import *  # noqa: F403
from desk.qql.ast_statements import *  # noqa: F403
