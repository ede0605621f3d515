//! Certificates as a user's own CA would issue them.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

pub struct Ca(CertifiedIssuer<'static, KeyPair>);

/// Both are PEM.
pub struct Pair {
    pub cert: String,
    pub key: String,
}

impl Ca {
    pub fn valid_until(year: i32) -> Self {
        let mut params = params(&format!("CA until {year}"), year);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn own_pair(&self) -> Pair {
        Pair { cert: self.0.pem(), key: self.0.key().serialize_pem() }
    }

    pub fn issue(&self, host: &str, until_year: i32) -> Pair {
        let (mut params, key) = (params(host, until_year), KeyPair::generate().unwrap());
        params.subject_alt_names = vec![rcgen::SanType::DnsName(host.try_into().unwrap())];
        Pair { cert: params.signed_by(&key, &self.0).unwrap().pem(), key: key.serialize_pem() }
    }
}

fn params(name: &str, until_year: i32) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.not_after = rcgen::date_time_ymd(until_year, 1, 1);
    params
}
