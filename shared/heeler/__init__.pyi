from heeler.conveyor.records import Card as Card
from heeler.tools.registry import ToolContext as ToolContext
from heeler.tools.registry import tool as tool
from heeler.trees.blackboard import Blackboard as Blackboard
from heeler.trees.errors import TreeError as TreeError
from heeler.trees.keytypes import key_type as key_type
from heeler.trees.leaves import LeafContext as LeafContext
from heeler.trees.leaves import leaf as leaf
from heeler.trees.memory_run import TreeRun as TreeRun
from heeler.trees.messages import Request as Request
from heeler.trees.messages import Status as Status
from heeler.trees.states import BaseState as BaseState
from heeler.trees.states import BudgetState as BudgetState
from heeler.trees.states import ConversationState as ConversationState
from heeler.trees.states import ExecutionState as ExecutionState
from heeler.trees.states import IdentityState as IdentityState
from heeler.trees.states import OracleState as OracleState
from heeler.trees.states import OracleStateSlice as OracleStateSlice
from heeler.trees.states import ResearchState as ResearchState
from heeler.trees.states import ToolState as ToolState

__version__: str
