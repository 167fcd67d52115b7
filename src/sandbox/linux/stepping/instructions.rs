//! Tells the x86-64 instructions whose effect depends only on registers and memory from those that can learn more.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    Deterministic,
    SystemCall,
    /// It may read a clock, a counter, a random source or the core's number, or may see or defeat single-stepping.
    Unpredictable,
}

pub const LONGEST: usize = 15;
pub const SYSTEM_CALL: [u8; 2] = [0x0f, 0x05];

/// `code` starts with the instruction, and may go on beyond it.
pub fn classify(code: &[u8]) -> Instruction {
    let is_prefix =
        |byte: &&u8| matches!(byte, 0x26 | 0x2e | 0x36 | 0x3e | 0x40..=0x4f | 0x64..=0x67 | 0xf0 | 0xf2 | 0xf3);
    match code[code.iter().take_while(is_prefix).count()..] {
        [0x0f, 0x05, ..] => Instruction::SystemCall,
        // The system groups, with rdtscp, rdpru and lsl; then rdtsc, rdpmc and sysenter; then cpuid.
        [0x0f, 0x00..=0x03 | 0x30..=0x37 | 0xa2, ..]
        // rdrand, rdseed and rdpid.
        | [0x0f, 0xc7, 0xc0..=0xff, ..]
        // tpause and umwait, which tell whether a deadline has passed.
        | [0x0f, 0xae, 0xf0..=0xf7, ..]
        // xbegin, since a transaction may abort at any time.
        | [0xc7, 0xf8, ..]
        // A move to a segment register, pushf, popf, interrupts, iret, and a prefix that opens a further encoding.
        | [0x8e | 0x9c | 0x9d | 0xcc..=0xcf | 0xf1 | 0xd5, ..]
        | [] => Instruction::Unpredictable,
        _ => Instruction::Deterministic,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_source_of_news_is_known_behind_any_prefix() {
        let unpredictable: [(&str, &[u8]); 12] = [
            ("rdtsc", &[0x0f, 0x31]),
            ("rdtscp", &[0x0f, 0x01, 0xf9]),
            ("rdpmc", &[0x0f, 0x33]),
            ("rdrand rax", &[0x48, 0x0f, 0xc7, 0xf0]),
            ("rdseed ax", &[0x66, 0x0f, 0xc7, 0xf8]),
            ("rdpid", &[0xf3, 0x0f, 0xc7, 0xf8]),
            ("cpuid", &[0x0f, 0xa2]),
            ("lsl", &[0x0f, 0x03, 0xc0]),
            ("tpause eax", &[0x66, 0x0f, 0xae, 0xf0]),
            ("xbegin", &[0xc7, 0xf8, 0, 0, 0, 0]),
            ("int 0x80", &[0xcd, 0x80]),
            ("mov ss, ax", &[0x8e, 0xd0]),
        ];
        for (name, code) in unpredictable {
            assert_eq!(classify(code), Instruction::Unpredictable, "{name}");
            assert_eq!(classify(&[&[0x2e, 0x67], code, &[0x90]].concat()), Instruction::Unpredictable, "{name}");
        }
        assert_eq!(classify(&[0x48, 0x0f, 0x05]), Instruction::SystemCall);
        // A jump to itself, endbr64, and a constant that holds the bytes of rdtsc.
        for code in [&[0xeb, 0xfe][..], &[0xf3, 0x0f, 0x1e, 0xfa], &[0xb8, 0x0f, 0x31, 0, 0]] {
            assert_eq!(classify(code), Instruction::Deterministic, "{code:x?}");
        }
    }
}
