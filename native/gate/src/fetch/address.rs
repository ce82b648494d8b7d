//! Which addresses are on the public internet.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// The blocks that IANA sets aside, and one that only looks public, as a first address and the length of the prefix.
const SPECIAL_V4: [([u8; 4], u32); 15] = [
    ([0, 0, 0, 0], 8),        // this network
    ([10, 0, 0, 0], 8),       // private
    ([100, 64, 0, 0], 10),    // carrier-grade NAT
    ([127, 0, 0, 0], 8),      // loopback
    ([168, 63, 129, 16], 32), // Azure's host service
    ([169, 254, 0, 0], 16),   // link-local
    ([172, 16, 0, 0], 12),    // private
    ([192, 0, 0, 0], 24),     // protocol assignments
    ([192, 0, 2, 0], 24),     // documentation
    ([192, 88, 99, 0], 24),   // 6to4 relays
    ([192, 168, 0, 0], 16),   // private
    ([198, 18, 0, 0], 15),    // benchmarking
    ([198, 51, 100, 0], 24),  // documentation
    ([203, 0, 113, 0], 24),   // documentation
    ([224, 0, 0, 0], 3),      // multicast, reserved and broadcast
];

pub(super) fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_in = |(first, prefix): &([u8; 4], u32)| {
        (address.to_bits() ^ u32::from_be_bytes(*first)).leading_zeros() >= *prefix
    };
    !SPECIAL_V4.iter().any(is_in)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let carries_public = |high: u16, low: u16| is_public_v4((u32::from(high) << 16 | u32::from(low)).into());
    match address.segments() {
        // ISATAP tunnels lead inside a site, under any prefix.
        [.., 0 | 0x200, 0x5efe, high, low] if !carries_public(high, low) => false,
        // IPv4-mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => carries_public(high, low),
        // Protocol assignments, Teredo among them, and documentation.
        [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] => false,
        // Only 2000::/3 is global unicast.
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::is_public;

    fn assert_all(addresses: &str, expected: bool) {
        for address in addresses.split_whitespace() {
            assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
        }
    }

    #[test]
    fn special_ipv4_blocks_are_not_public_from_end_to_end() {
        assert_all(
            "0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1
             127.255.255.255 169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 192.0.0.8 192.0.2.1
             192.88.99.1 192.168.0.0 192.168.255.255 198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1
             224.0.0.0 239.255.255.255 240.0.0.0 255.255.255.255",
            false,
        );
    }

    #[test]
    fn the_host_service_of_azure_is_not_public_in_any_form() {
        assert_all("168.63.129.16 ::ffff:168.63.129.16 64:ff9b::168.63.129.16 2002:a83f:8110::1", false);
        assert_all("168.63.129.15 168.63.129.17", true);
    }

    /// The rows of IANA's special-purpose registries that lie inside a wider block, or are global.
    #[test]
    fn the_smaller_blocks_of_the_registries() {
        assert_all(
            "192.0.0.0 192.0.0.7 192.0.0.170 192.0.0.171 192.88.99.2 100:0:0:1::1 2001:2::1 2001:10::1
             3fff:fff:ffff::1 5f00:ffff::1",
            false,
        );
        // Global by the registries, but anycast to the nearest such server, or no address of a host.
        assert_all(
            "192.0.0.9 192.0.0.10 2001:1::1 2001:1::2 2001:1::3 2001:3::1 2001:4:112::1 2001:20::1 2001:30::1",
            false,
        );
        assert_all("192.31.196.1 192.52.193.1 192.175.48.1 2620:4f:8000::1", true);
    }

    #[test]
    fn their_neighbours_are_public() {
        assert_all(
            "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0
             169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0
             198.17.255.255 198.20.0.0 223.255.255.255 2001:200::1 2600::1 2a00::1",
            true,
        );
    }

    #[test]
    fn special_ipv6_blocks_are_not_public() {
        assert_all(
            ":: ::1 100::1 fc00::1 fdff::1 fe80::1 fec0::1 ff02::1 ff0e::1 2001::1 2001:1ff::1 2001:db8::1
             3fff::1 5f00::1 64:ff9b:1::1 ::127.0.0.1 ::11.0.0.1 ::ffff:0:10.0.0.1",
            false,
        );
    }

    #[test]
    fn an_ipv4_address_inside_an_ipv6_one_decides() {
        assert_all(
            "::ffff:127.0.0.1 ::ffff:10.0.0.1 64:ff9b::192.168.0.1 2002:7f00:1:: 2002:a9fe:1::1
             2600::5efe:10.0.0.1",
            false,
        );
        assert_all("::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::1", true);
    }
}
