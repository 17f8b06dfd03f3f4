; With more than 65,280 sections, their numbers no longer fit the file header or a symbol.
; run:
; link: -static -fuse-ld=lld

; repeat: 22000
$v$i = comdat any
@v$i = linkonce_odr global { i64, ptr } { i64 $i, ptr @main }, comdat
; end

define i32 @main() {
  %last = load volatile i64, ptr @v21999
  %difference = sub i64 %last, 21999
  %status = trunc i64 %difference to i32
  ret i32 %status
}
