//! The NEON instructions for ciphers and hashes.

use super::neon::*;
use super::*;

const ONLY_16B: Arrangements = Arrangements::new(&[(V16B, 0)]);
const ONLY_S: Arrangements = Arrangements::new(&[(S, 0)]);
const FULL_BITS: Arrangements = Arrangements::new(&[(V16B, 0), (V8H, 0), (V4S, 0), (V2D, 0)]);
const QUAD: View = Fixed(Arrangement::Q);

const fn hash(second: View) -> Form {
    form("$0, $2, $3", &[RD.view(QUAD), TIED.view(QUAD), RN.view(second), RM])
}

const THREE_BITWISE: Form = BITWISE.and(&[RA.view(Bytes)]).written("$0, $1, $2, $3");
const ROTATE: Form = BINARY.and(&[unsigned(15, 10)]).written("$0, $1, $2, #$3");
const BY_LANE: Form = form("$0, $2, $3[$4]", &[RD, TIED, RN, RM.style(Style::Lane), unsigned(13, 12)]);

family! {
    needs [NEON];
    VAese      "aese"      0x4e284800 update(Same) ONLY_16B +AES = "crypto.aese";
    VAesd      "aesd"      0x4e285800 update(Same) ONLY_16B +AES = "crypto.aesd";
    VAesmc     "aesmc"     0x4e286800 UNARY ONLY_16B +AES = "crypto.aesmc";
    VAesimc    "aesimc"    0x4e287800 UNARY ONLY_16B +AES = "crypto.aesimc";
    VSha1c     "sha1c"     0x5e000000 hash(Element) ONLY_4S +SHA2 = "crypto.sha1c";
    VSha1p     "sha1p"     0x5e001000 hash(Element) ONLY_4S +SHA2 = "crypto.sha1p";
    VSha1m     "sha1m"     0x5e002000 hash(Element) ONLY_4S +SHA2 = "crypto.sha1m";
    VSha1h     "sha1h"     0x5e280800 UNARY ONLY_S +SHA2 = "crypto.sha1h";
    VSha256h   "sha256h"   0x5e004000 hash(QUAD) ONLY_4S +SHA2 = "crypto.sha256h";
    VSha256h2  "sha256h2"  0x5e005000 hash(QUAD) ONLY_4S +SHA2 = "crypto.sha256h2";
    VSha1su0   "sha1su0"   0x5e003000 accumulate(Same) ONLY_4S +SHA2 = "crypto.sha1su0";
    VSha256su1 "sha256su1" 0x5e006000 accumulate(Same) ONLY_4S +SHA2 = "crypto.sha256su1";
    VSha1su1   "sha1su1"   0x5e281800 update(Same) ONLY_4S +SHA2 = "crypto.sha1su1";
    VSha256su0 "sha256su0" 0x5e282800 update(Same) ONLY_4S +SHA2 = "crypto.sha256su0";
    VSha512h   "sha512h"   0xce608000 hash(QUAD) ONLY_2D +SHA3 = "crypto.sha512h";
    VSha512h2  "sha512h2"  0xce608400 hash(QUAD) ONLY_2D +SHA3 = "crypto.sha512h2";
    VSha512su0 "sha512su0" 0xcec08000 update(Same) ONLY_2D +SHA3 = "crypto.sha512su0";
    VSha512su1 "sha512su1" 0xce608800 accumulate(Same) ONLY_2D +SHA3 = "crypto.sha512su1";
    VEor3      "eor3"      0xce000000 THREE_BITWISE FULL_BITS +SHA3 = "crypto.eor3s crypto.eor3u";
    VBcax      "bcax"      0xce200000 THREE_BITWISE FULL_BITS +SHA3 = "crypto.bcaxs crypto.bcaxu";
    VRax1      "rax1"      0xce608c00 BINARY ONLY_2D +SHA3 = "crypto.rax1";
    VXar       "xar"       0xce800000 ROTATE ONLY_2D +SHA3 = "crypto.xar";
    VSm3ss1    "sm3ss1"    0xce400000 TERNARY ONLY_4S +SM4 = "crypto.sm3ss1";
    VSm3tt1a   "sm3tt1a"   0xce408000 BY_LANE ONLY_4S +SM4 = "crypto.sm3tt1a";
    VSm3tt1b   "sm3tt1b"   0xce408400 BY_LANE ONLY_4S +SM4 = "crypto.sm3tt1b";
    VSm3tt2a   "sm3tt2a"   0xce408800 BY_LANE ONLY_4S +SM4 = "crypto.sm3tt2a";
    VSm3tt2b   "sm3tt2b"   0xce408c00 BY_LANE ONLY_4S +SM4 = "crypto.sm3tt2b";
    VSm3partw1 "sm3partw1" 0xce60c000 accumulate(Same) ONLY_4S +SM4 = "crypto.sm3partw1";
    VSm3partw2 "sm3partw2" 0xce60c400 accumulate(Same) ONLY_4S +SM4 = "crypto.sm3partw2";
    VSm4e      "sm4e"      0xcec08400 update(Same) ONLY_4S +SM4 = "crypto.sm4e";
    VSm4ekey   "sm4ekey"   0xce60c800 BINARY ONLY_4S +SM4 = "crypto.sm4ekey";
}
