; Lazy binding must be told about callees that take scalable vectors, even if they are only declared.
; object:
; OBJECT-DAG: [VARIANT_PCS] UND vector
; OBJECT-DAG: DEFAULT UND plain

@table = global [2 x ptr] [ptr @vector, ptr @plain]

declare void @vector(<vscale x 4 x i32>)
declare void @plain(<4 x i32>)
