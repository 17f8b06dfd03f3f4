// The reference guard is read at an offset from a system register, as Linux keeps one for each task.
// clang: -O2 -fstack-protector-all -mstack-protector-guard=sysreg -mstack-protector-guard-reg=sp_el0 -mstack-protector-guard-offset=-24
// code:
// object:

// CODE-LABEL: protected:
// CODE: mrs [[TASK:x[0-9]+]], sp_el0
// CODE: ldur {{x[0-9]+}}, [[[TASK]], #-0x18]
// CODE: mrs {{x[0-9]+}}, sp_el0
// OBJECT-NOT: __stack_chk_guard
// OBJECT: __stack_chk_fail
// OBJECT-NOT: __stack_chk_guard
void use(char *);
void protected(void) {
    char buffer[16];
    use(buffer);
}
