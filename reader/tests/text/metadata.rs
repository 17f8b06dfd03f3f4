//! Metadata, and what attributes say about a call.

use mcc_ir::metadata::{AttachmentKind, Metadata};
use mcc_ir::{Block, FunctionFlags, Intrinsic, MemoryEffects, ParamFlags, Type};
use mcc_reader::read_module;

use crate::functions;

const SOURCE: &str = r#"
define i64 @f(ptr %p) {
  %a = load i32, ptr %p, !dbg !3, !range !{i32 -1, i32 10}, !tbaa !4
  %b = call i64 @llvm.read_register.i64(metadata !{!"s\70"})
  call void @g(i8 1) readonly
  call void @llvm.trap()
  ret i64 %b
}
declare void @g(i8 signext) nounwind memory(argmem: readwrite, errnomem: write)
!llvm.module.flags = !{!1}
!llvm.module.flags = !{!2}
!1 = !{i32 1, !"PIC Level", i32 1}
!2 = !{i32 7, !"PIE Level", i64 2}
!3 = !DILocation(line: 12, column: 5, scope: !3)
!4 = distinct !{!4, null, ptr @g, !"int"}
"#;

#[test]
fn flags_and_attachments_are_found() {
    let module = read_module(SOURCE.as_bytes()).unwrap();
    assert_eq!(["PIC Level", "PIE Level", "none"].map(|name| module.flag(name)), [Some(1), Some(2), None]);
    let function = &functions(&module).unwrap()[0];
    let insts: Vec<_> = function.insts(Block::ENTRY).collect();
    let origin = function.origin(insts[0]);
    assert_eq!(function.location(origin).map(|location| (location.line, location.column)), Some((12, 5)));
    let range = module.node(function.get_attachment(origin, AttachmentKind::RANGE).unwrap());
    assert!(range.operands().eq(&[Metadata::Int(Type::I32, 0xffff_ffff), Metadata::Int(Type::I32, 10)]));
    let tag = function.get_attachment(origin, AttachmentKind::TBAA).unwrap();
    let node = module.node(tag);
    assert!(node.is_distinct && node.operand(0).node() == Some(tag) && *node.operand(1) == Metadata::Null);
    assert_eq!(node.operand(2).global(), module.find(b"g"));
    assert_eq!(function.get_attachment(origin, AttachmentKind::NO_ALIAS), None);
    let register = function.get_metadata_argument(function.operand(insts[1], 1));
    assert_eq!(module.get_leading_string(register), Some(&b"sp"[..]));
}

#[test]
fn a_call_knows_its_callee() {
    let module = read_module(SOURCE.as_bytes()).unwrap();
    let function = &functions(&module).unwrap()[0];
    let insts: Vec<_> = function.insts(Block::ENTRY).collect();
    let (call, trap) = (function.call_site(insts[2]), function.call_site(insts[3]));
    assert_eq!((call.flags, call.memory), (FunctionFlags::NO_UNWIND, MemoryEffects::READ_ARGUMENTS));
    assert_eq!(function.call_arguments(insts[2])[0].attributes.flags, ParamFlags::SIGN_EXT);
    assert_eq!(trap.intrinsic, Some(Intrinsic::Trap));
    assert!(trap.flags.contains(FunctionFlags::NO_RETURN));
}
