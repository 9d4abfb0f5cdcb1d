//! The parameters that a module's kernels declare, for checking a launch against.
//!
//! This reads the declarations alone, since a card runs PTX that the simulator's parser refuses.

use std::collections::HashMap;

/// For each kernel by name, the size of each parameter in bytes.
pub fn signatures(ptx: &str) -> HashMap<String, Vec<usize>> {
    let signature = |declaration: &str| {
        let (name, rest) = declaration.split_once('(')?;
        let list = rest.split_once(')')?.0;
        let parameters = list.split(',').filter(|parameter| !parameter.trim().is_empty());
        Some((name.trim().to_owned(), parameters.map(size).collect::<Option<_>>()?))
    };
    ptx.split(".entry ").skip(1).filter_map(signature).collect()
}

/// Of a declaration such as `.param .u32 width` or `.param .align 8 .b8 image[24]`.
fn size(parameter: &str) -> Option<usize> {
    let bits = |word: &str| word.strip_prefix('.')?.strip_prefix(['b', 'u', 's', 'f'])?.parse::<usize>().ok();
    let element = parameter.split_whitespace().find_map(bits)? / 8;
    match parameter.split_once('[') {
        Some((_, count)) => Some(element * count.split_once(']')?.0.trim().parse::<usize>().ok()?),
        None => Some(element),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_structs_have_their_sizes() {
        let found = signatures(
            ".visible .entry none()\n{ ret; }\n.visible .entry blur(\n.param .align 8 .b8 a[24],\n.param .f32 b,\n.param .u64 c\n)",
        );
        assert_eq!(found, [("none".into(), vec![]), ("blur".into(), vec![24, 4, 8])].into());
    }
}
