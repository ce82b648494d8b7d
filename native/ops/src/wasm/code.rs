//! Validates one function, and estimates what V8 needs to compile it. Its length alone would not tell:
//! the compilers copy every local and operand at each branch, and one call can move a thousand values.

use wasmparser::{FuncValidator, FunctionBody, Operator, OperatorsReader, ValidatorResources};

use super::Refusal;

/// Machine code for each byte of a function, and for each value that a call or a branch moves.
const CODE_GROWTH: u64 = 4;
const MOVE_BYTES: u64 = 8;

/// What the optimising compiler holds for each byte of a function, and for each value at each branch.
const GRAPH_GROWTH: u64 = 64;
const SLOT_BYTES: u64 = 16;

const OPERATORS_PER_REPORT: u32 = 1024;

pub(super) struct Cost {
    pub(super) code_bytes: u64,
    /// Needed only while it is being compiled.
    pub(super) compiler_bytes: u64,
}

/// A `memory.grow` or a `table.grow`.
pub(super) struct Growth {
    pub(super) offset: u64,
    pub(super) is_table: bool,
    pub(super) index: u32,
}

/// Adds to `growths`. `report` hears of the cost so far, and can stop the work.
pub(super) fn survey(
    function: &mut FuncValidator<ValidatorResources>,
    body: &FunctionBody<'_>,
    growths: &mut Vec<Growth>,
    mut report: impl FnMut(&Cost) -> Result<(), Refusal>,
) -> Result<Cost, Refusal> {
    let mut reader = body.get_binary_reader();
    function.read_locals(&mut reader)?;
    let (length, locals) = (body.as_bytes().len() as u64, u64::from(function.len_locals()));
    let mut cost = Cost { code_bytes: length * CODE_GROWTH + locals, compiler_bytes: length * GRAPH_GROWTH };
    let mut operators = OperatorsReader::new(reader);
    let mut count = 0_u32;
    while !operators.eof() {
        if count.is_multiple_of(OPERATORS_PER_REPORT) {
            report(&cost)?;
        }
        count += 1;
        let (operator, offset) = operators.read_with_offset()?;
        let paths = match &operator {
            Operator::MemoryGrow { mem: index } | Operator::TableGrow { table: index } => {
                let is_table = matches!(operator, Operator::TableGrow { .. });
                growths.push(Growth { offset, is_table, index: *index });
                // It becomes a call.
                cost.code_bytes += 16 * MOVE_BYTES;
                1
            }
            Operator::BrTable { targets } => {
                u64::from(targets.len().min(function.control_stack_height())) + 1
            }
            Operator::TryTable { try_table } => try_table.catches.len() as u64 + 1,
            other => other_paths(other),
        };
        if paths > 0 {
            let (taken, given) = operator.operator_arity(function).unwrap_or_default();
            let moved = u64::from(taken) + u64::from(given);
            // The first few are in registers.
            cost.code_bytes += paths * moved.saturating_sub(4) * MOVE_BYTES;
            let live = locals + u64::from(function.operand_stack_height()) + moved;
            cost.compiler_bytes += paths * live * SLOT_BYTES;
            // Validating a `br_table` takes time for each value to each target, repeated or not.
            if let Operator::BrTable { targets } = &operator {
                cost.compiler_bytes += u64::from(targets.len()) * moved;
                report(&cost)?;
            }
        }
        function.op(offset, &operator)?;
    }
    operators.finish()?;
    Ok(cost)
}

/// 1 for an operator that may branch, join branches or move any number of values.
fn other_paths(operator: &Operator<'_>) -> u64 {
    use Operator as O;
    let is_block = matches!(
        operator,
        O::Block { .. }
            | O::Loop { .. }
            | O::If { .. }
            | O::Else
            | O::Try { .. }
            | O::Catch { .. }
            | O::CatchAll
    );
    let is_branch = matches!(
        operator,
        O::Br { .. }
            | O::BrIf { .. }
            | O::BrOnNull { .. }
            | O::BrOnNonNull { .. }
            | O::BrOnCast { .. }
            | O::BrOnCastFail { .. }
            | O::Return
            | O::Throw { .. }
            | O::ThrowRef
            | O::Rethrow { .. }
    );
    let is_call = matches!(
        operator,
        O::Call { .. }
            | O::CallIndirect { .. }
            | O::CallRef { .. }
            | O::ReturnCall { .. }
            | O::ReturnCallIndirect { .. }
            | O::ReturnCallRef { .. }
    );
    (is_block || is_branch || is_call).into()
}
