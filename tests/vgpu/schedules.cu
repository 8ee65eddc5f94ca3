// Notes who comes when, through loops of unlike length, barriers and early ends. It is written in
// PTX so that it takes the same steps whichever nvcc builds it.
#define JOSTLE                                       \
    "{ .reg .u32 round, step, limit, rest, ticket;"  \
    "  .reg .u64 slot; .reg .pred holds;"            \
    "  rem.u32 rest, %0, 11;"                        \
    "  setp.eq.u32 holds, rest, 0; @holds bra over;" \
    "  mul.lo.u32 limit, %0, 7;"                     \
    "  rem.u32 limit, limit, 600;"                   \
    "  mov.u32 round, 0;"                            \
    "rounds: mov.u32 step, 0;"                       \
    "steps: rem.u32 rest, step, 100;"                \
    "  setp.ne.u32 holds, rest, 0; @holds bra on;"   \
    "  atom.add.u32 ticket, [%1], 1;"                \
    "  mad.wide.u32 slot, ticket, 4, %2;"            \
    "  st.u32 [slot], %0;"                           \
    "on: add.u32 step, step, 1;"                     \
    "  setp.lt.u32 holds, step, limit;"              \
    "  @holds bra steps;"                            \
    "  barrier.sync 0;"                              \
    "  add.u32 round, round, 1;"                     \
    "  setp.lt.u32 holds, round, 3;"                 \
    "  @holds bra rounds;"                           \
    "over: }"

extern "C" __global__ void jostle(int *next, int *order)
{
    int self = blockIdx.x * blockDim.x + threadIdx.x;
    // clang-format off
    asm volatile(JOSTLE::"r"(self), "l"(next), "l"(order) : "memory");
    // clang-format on
}
