; object:

; OBJECT: objc_imageinfo PROGBITS {{[0-9a-f]+ [0-9a-f]+}} 000008 00 A
; OBJECT: OBJC_IMAGE_INFO
!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"Objective-C Image Info Section", !"objc_imageinfo"}
!1 = !{i32 1, !"Objective-C Class Properties", i32 64}
